"""Lays a reply out as Discord messages. The same reply always gives the same posts, so a retry can count on them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from dinah.core.limits import DISCORD_FILES, DISCORD_MESSAGE_CHARACTERS
from dinah.core.outgoing import FileRecipe, Outgoing
from dinah.core.transport import Post
from dinah.transports.discord.buttons import button_rows
from dinah.turn.pacing.sentences import Sentence, split_sentences, without_code
from dinah.turn.pacing.split_points import within

_EMBED_CHARACTERS = 4096
_FOOTER_CHARACTERS = 1500  # with the description, under an embed's 6,000
_MAX_CONTINUED = 4  # a user install may send six messages, and notices may need the rest


def body_of(post: Post) -> dict[str, Any]:
    buttons = {"components": button_rows(post.buttons)} if post.buttons else {}
    if not post.embed:
        return {"content": post.text} | buttons
    footer = {"footer": {"text": post.footer}} if post.footer else {}
    return {"embeds": [{"description": post.text} | footer]} | buttons


def lay_out(outgoing: Outgoing, *, embeds: bool) -> list[Post]:
    return [replace(post, index=index) for index, post in enumerate(_posts(outgoing, embeds=embeds))]


def _posts(outgoing: Outgoing, *, embeds: bool) -> list[Post]:
    reply, limit = outgoing.reply, _EMBED_CHARACTERS if embeds else DISCORD_MESSAGE_CHARACTERS
    if reply.error is not None:  # apart from the referral, so that the operator's refusal stays word for word
        return [Post(1, text[:limit], embeds) for text in (reply.error, outgoing.referral) if text]
    first, *rest = reply.messages
    small_print = [" ".join(notice.split()) for notice in reply.notices if notice != outgoing.referral]
    extras = [f"\n\n{outgoing.referral}"] if outgoing.referral else []
    extras += [] if embeds else [f"\n-# {notice}" for notice in small_print]

    first_limit = max(limit - len("".join(extras)), limit // 2)
    texts, files = _continued(first, limit, first_limit, DISCORD_FILES - len(outgoing.files))
    texts[:1] = _packed(texts[0], extras, limit)
    posts = [Post(1, text, embeds) for text in texts] + [Post(part, text, embeds) for part, text in enumerate(rest, 2)]
    if embeds:
        posts[0] = replace(posts[0], footer="\n".join(small_print)[:_FOOTER_CHARACTERS])
    posts[-1] = replace(posts[-1], files=[*files, *outgoing.files][:DISCORD_FILES], buttons=outgoing.buttons)
    return posts


def _continued(text: str, limit: int, first_limit: int, most_files: int) -> tuple[list[str], list[FileRecipe]]:
    """The text in a few messages. Its longest code goes to files until the rest fits, or else all of it is attached."""
    if len(text) <= first_limit:
        return [text], []
    sentences = split_sentences(text)
    blocks = sorted((each for each in sentences if each.is_code_block), key=lambda each: -len(each.text))
    for count in range(sum(len(each.text) > limit for each in blocks), min(len(blocks), most_files) + 1):
        prose, files = without_code(sentences, blocks[:count])
        chunks = _chunks(prose, limit, first_limit)
        if len(chunks) <= _MAX_CONTINUED and max(map(len, chunks)) <= limit:
            return [chunks[0] or "…", *chunks[1:]], files
    start = takewhile(lambda chunk: len(chunk) <= limit, _chunks(sentences, limit, first_limit)[:_MAX_CONTINUED])
    return list(start) or ["…"], [FileRecipe.of_text("answer.md", text)]


def _chunks(sentences: Sequence[Sentence], limit: int, first_limit: int) -> list[str]:
    """It stops at one more than may be sent."""
    chunks = [""]
    for sentence in (piece for each in sentences for piece in within(each, limit)):
        if chunks[-1] and len(chunks[-1] + sentence.text) > (limit if len(chunks) > 1 else first_limit):
            chunks.append("")
        chunks[-1] += sentence.text + sentence.gap
        if len(chunks) > _MAX_CONTINUED:
            break
    return [chunk.rstrip() for chunk in chunks]


def _packed(first: str, extras: Sequence[str], limit: int) -> list[str]:
    texts = [first]
    for extra in extras:
        if len(texts[-1] + extra) <= limit:
            texts[-1] += extra
        else:
            texts.append(extra.strip())
    return texts
