"""Judges an answer by patterns of its own. The engine's checks would pass whatever the engine had mended."""

import regex
from pydantic import BaseModel, ConfigDict

MECHANICAL = ("opens_with", "closes_with", "follows", "bold", "no_namesake", "not_twice")
BY_REWRITE = ("never_says", "same_language")

_QUOTED = regex.compile(
    r'(?s)```.*?```|`[^`\n]+`|"[^"\n]*"(?!\w)|“[^“”\n]*”|«[^«»\n]*»|(?<=[:,،] ?)["“«][^\n]*|﴿[^﴾]*﴾|(?<=^|\n)>[^\n]*'
)
_UP_TO_THE_BLESSING = r"[*_]*(?:['’]s)?[\s,،(*_]*(?i:may (?:Allah|God) be |may )?"


class _JudgeModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class HonorificPattern(_JudgeModel):
    names: str
    blessing: str


class Judge(_JudgeModel):
    opening: str
    any_opening: str
    closing: str
    sources: str
    barred: str
    any_blessing: str
    namesakes: str
    namesakes_by_question: dict[str, str]
    honorifics: list[HonorificPattern]

    def verdicts(self, answer: str, question: str, language: str) -> dict[str, bool]:
        """Only for the checks that this answer gives occasion for."""
        text = _QUOTED.sub("¶", regex.sub(r"\p{Mn}", "", answer))
        patterns = filter(None, (self.namesakes, self.namesakes_by_question.get(question)))
        namesakes = [match for pattern in patterns for match in regex.finditer(pattern, text)]
        theirs = {position for match in namesakes for position in range(*match.span())}
        bold = {position for match in regex.finditer(r"\*\*.+?\*\*", text) for position in range(*match.span())}
        cases = {
            "opens_with": [bool(regex.match(rf"[\s*_#]*(?:{self.opening})", text))],
            "closes_with": [bool(regex.search(rf"(?:{self.closing})[^\w¶]*\Z", text))],
            "follows": [
                _is_followed(text, match.end(), each.blessing)
                for each in self.honorifics
                for match in regex.finditer(each.names, text)
                if match.start() not in theirs
            ],
            "bold": [match.start() in bold for match in regex.finditer(self.sources, text)],
            "no_namesake": [not _is_followed(text, match.end(), self.any_blessing) for match in namesakes],
            "not_twice": [not self._says_twice(text)],
            "never_says": [not regex.search(self.barred, text)],
            "same_language": [self._language(text) == language],
        }
        return {check: all(results) for check, results in cases.items() if results}

    def _says_twice(self, text: str) -> bool:
        doubled = rf"(?:{self.any_blessing})[^()\n.]{{0,30}}\)\s*\((?:{self.any_blessing})"
        repeated = (len(list(regex.finditer(each, text))) > 1 for each in (self.any_opening, self.closing))
        return any(repeated) or bool(regex.search(doubled, text))

    def _language(self, text: str) -> str | None:
        """By its letters, with the formulas left out: code writes those."""
        text = regex.sub(rf"(?:{self.any_opening})[^.\n]*|{self.closing}|\([^()]*\)", "", text)
        latin, arabic, persian = (len(regex.findall(each, text)) for each in (r"\p{Latin}", "[ةيكىأإ]", "[پچژگکی]"))
        if latin > len(regex.findall(r"\p{Arabic}", text)):
            return "en"
        return None if arabic == persian else "ar" if arabic > persian else "fa"


def _is_followed(text: str, position: int, blessing: str) -> bool:
    return bool(regex.match(rf"{_UP_TO_THE_BLESSING}(?:{blessing})", text, pos=position))
