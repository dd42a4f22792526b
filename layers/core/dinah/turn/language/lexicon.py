"""The word lists of every language, from prompts/lexicons/<code>.toml."""

from collections import defaultdict

from dinah.core.folding import fold
from dinah.core.messages import DEFAULT_LANGUAGE
from dinah.core.patterns import deferred
from dinah.core.prompt_folders import PromptFolders
from dinah.turn.language.lexicon_file import LexiconFile
from dinah.turn.language.passage import read_passage, split_words
from dinah.turn.language.phrases import Phrase, PhraseRule

# One borrowed name or emoticon must not outvote a sentence.
_MOST_LETTER_VOTES = 3
_VOTES_NEEDED_PER_WORD = 0.12
_WORD = deferred(r"[\p{L}\p{M}]+")
_IN_QUOTES = deferred(r'[«“﴿{][^«»“”﴿﴾{}]*[»”﴾}]|"[^"]*"')
_ARABIC_SCRIPT = deferred(r"\p{Arabic}+")
_ARABIC_VOWEL = deferred("[\u064e-\u0652]")


class Lexicon:
    def __init__(self, folders: PromptFolders) -> None:
        built_in = folders.versions("lexicons")[0]
        files = [
            LexiconFile(path, built_in=folder == built_in)
            for folder in folders.versions("lexicons")
            if folder.is_dir()
            for path in [*sorted(folder.iterdir()), *sorted(folder.glob("crisis/*"))]
            if path.suffix.lower() == ".toml" and not path.name.startswith(".")
        ]
        self._files = sorted(files, key=lambda file: file.language != DEFAULT_LANGUAGE)
        self._rules: dict[str, list[tuple[str, PhraseRule]]] = {}
        self._word_owners: defaultdict[str, set[str]] = defaultdict(set)
        self._letter_owners: defaultdict[str, set[str]] = defaultdict(set)
        for file in self._files:
            for word in self.words(file.language, "language", "common"):
                self._word_owners[word].add(file.language)
            for letter in "".join(file.text("language", "letters").split()):
                self._letter_owners[letter].add(file.language)

    def language_of(self, text: str) -> str | None:
        """The language's code, or None when the text doesn't show it."""
        votes = self.votes(text)
        best, second, *_ = [*sorted(votes.values(), reverse=True), 0.0, 0.0]
        # An unlisted language shares a word or two with a listed one, so a longer text needs more.
        needed = min(_VOTES_NEEDED_PER_WORD * len(text.split()), _MOST_LETTER_VOTES)
        return max(votes, key=votes.__getitem__) if best > second and best >= needed else None

    def language_of_message(self, text: str) -> str | None:
        """As `language_of`, but a verse that a person asks about does not outvote the question around it."""
        if not _ARABIC_SCRIPT.search(text):
            return self.language_of(text)
        # People type without vowels, so a word that has them was copied.
        own = [word for word in _WORD.findall(_IN_QUOTES.sub(" ", text)) if not _ARABIC_VOWEL.search(word)]
        if not any(map(_ARABIC_SCRIPT.search, own[:2])):  # one word in another script may be only a name
            own = [word for word in own if not _ARABIC_SCRIPT.search(word)]
        return self.language_of(" ".join(own)) or self.language_of(text)

    def votes(self, text: str) -> dict[str, float]:
        """The evidence for each language. A word or letter that several have is shared among them."""
        words = set(split_words(fold(text))) & self._word_owners.keys()
        letters = set(text.lower()) & self._letter_owners.keys()
        votes = _share_out([self._word_owners[word] for word in sorted(words)])
        by_letter = _share_out([self._letter_owners[letter] for letter in sorted(letters)])
        for language, count in by_letter.items():
            votes[language] = votes.get(language, 0) + min(count, _MOST_LETTER_VOTES)
        return votes

    def words(self, language: str, table: str, key: str) -> frozenset[str]:
        """A plain list of folded words: the built-in ones and the operator's."""
        texts = (file.text(table, key) for file in self._files if file.language == language)
        return frozenset(word for text in texts for word in fold(text).split())

    def languages_matching(self, rule: str, text: str) -> list[str]:
        """The languages with a phrase of that rule in the text. All are tried, since people mix them."""
        passage = read_passage(text)
        return [language for language, each in self.rules(rule) if each.matches(passage)]

    def matches(self, rule: str, text: str) -> bool:
        return bool(self.languages_matching(rule, text))

    def rules(self, name: str) -> list[tuple[str, PhraseRule]]:
        """Each file's rule of that name, by language, parsed on first use."""
        if name not in self._rules:
            self._rules[name] = [
                (file.language, PhraseRule(phrases, harmless))
                for file, harmless in self.files_with_harmless(name)
                if (phrases := file.phrases(name))
            ]
        return self._rules[name]

    def files_with_harmless(self, rule: str) -> list[tuple[LexiconFile, tuple[Phrase, ...]]]:
        """Each file, with the harmless phrases that hold for it."""
        # Built-in exceptions hold everywhere: "Suicide Squad" is no more French than English.
        # An operator's hold for their own file only, so that they can't switch a built-in phrase off.
        shared = tuple(phrase for file in self._files if file.built_in for phrase in file.harmless(rule))
        return [(file, shared if file.built_in else shared + file.harmless(rule)) for file in self._files]


def _share_out(owners: list[set[str]]) -> dict[str, float]:
    votes: defaultdict[str, float] = defaultdict(float)
    for languages in owners:
        for language in sorted(languages):
            votes[language] += 1 / len(languages)
    return dict(votes)
