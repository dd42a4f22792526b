"""Every test starts an engine. What each would parse anew from the same text is parsed once in a process."""

import os
import pickle
import ssl
import tomllib
from functools import cache

from dinah.turn.language import lexicon_file
from dinah.turn.language.phrases import Notation


def share_parsing():
    loads, create_context = tomllib.loads, ssl.create_default_context

    @cache
    def parsed(text):
        return pickle.dumps(loads(text))

    @cache
    def notation(sets):
        shared = Notation(dict(sets))
        shared.phrases = cache(shared.phrases)
        return shared

    @cache
    def context(_authorities, *arguments, **options):
        return create_context(*arguments, **options)

    tomllib.loads = lambda text, **options: loads(text, **options) if options else pickle.loads(parsed(text))
    lexicon_file.Notation = lambda sets: notation(tuple(sets.items()))
    ssl.create_default_context = lambda *given, **options: context(os.environ.get("SSL_CERT_FILE"), *given, **options)
