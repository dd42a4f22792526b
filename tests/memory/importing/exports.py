"""Files as the other tools write them, made up from their documented shapes."""

import io
import json
import zipfile

ANA, BO = "810000000000000001", "810000000000000002"
AT = "2025-03-01T08:00:00.12-03:00"
TAVERN_HEADER = {"user_name": "Ana", "character_name": "Mira", "create_date": "2023-6-19@14h00m00s"}


def as_lines(*objects):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in objects).encode()


def said(text, at="June 19, 2023 2:20pm", name="Ana", **fields):
    return {"name": name, "is_user": name == "Ana", "is_system": False, "send_date": at, "mes": text} | fields


def tavern(*messages):
    return as_lines(TAVERN_HEADER, *(said(each) if isinstance(each, str) else each for each in messages))


def node(role, *parts, kind="text", at=1_700_000_000.5, **fields):
    content = {"content_type": kind, "parts": list(parts)}
    return {"author": {"role": role}, "create_time": at, "content": content, "recipient": "all"} | fields


def conversation(*messages, name="c", **fields):
    mapping, parent = {"root": {"id": "root", "parent": None, "message": None}}, "root"
    for number, message in enumerate(messages):
        mapping[f"{name}{number}"] = {"id": f"{name}{number}", "parent": parent, "message": message}
        parent = f"{name}{number}"
    return {"title": "A chat", "create_time": 1_699_999_999.0, "mapping": mapping, "current_node": parent} | fields


def chatgpt(*conversations):
    return json.dumps(conversations).encode()


def posted(number, text, author=ANA, name="ana", **fields):
    who = {"id": author, "name": name, "discriminator": "0000", "nickname": name.title(), "isBot": False}
    return {"id": str(number), "type": "Default", "timestamp": AT, "content": text, "author": who} | fields


def channel(*messages):
    top = {"guild": {"id": "1", "name": "Home"}, "channel": {"id": "2", "name": "general"}, "messages": messages}
    return json.dumps(top | {"messageCount": len(messages)}, indent=2, ensure_ascii=False).encode()


def channel_csv(*rows):
    lines = (f'"{author}","someone","{AT}","{text}","",""' for author, text in rows)
    return "\r\n".join(["AuthorID,Author,Date,Content,Attachments,Reactions", *lines, ""]).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, each in files.items():
            archive.writestr(name, each)
    return content.getvalue()
