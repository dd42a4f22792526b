"""Every test starts an engine. What each would parse anew from the same text is parsed once in a process."""

import os
import pickle
import ssl
import tomllib
from functools import cache

from dinah.core.prompt_folders import PromptFolders
from dinah.runtime import engine
from dinah.turn.crisis import detector
from dinah.turn.language.lexicon import Lexicon


def share_parsing():
    loads, create_context = tomllib.loads, ssl.create_default_context
    built_in = Lexicon(PromptFolders())

    @cache
    def parsed(text):
        return pickle.dumps(loads(text))

    def lexicon(folders):
        return built_in if len(folders.versions("lexicons")) == 1 else Lexicon(folders)

    @cache
    def context(_authorities, *arguments, **options):
        return create_context(*arguments, **options)

    tomllib.loads = lambda text, **options: loads(text, **options) if options else pickle.loads(parsed(text))
    engine.Lexicon, detector.Lists = lexicon, cache(detector.Lists)
    ssl.create_default_context = lambda *given, **options: context(os.environ.get("SSL_CERT_FILE"), *given, **options)
