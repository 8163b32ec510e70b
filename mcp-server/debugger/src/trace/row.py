import json


def row(paths: list, outer: dict, inner: dict) -> str:
    def cell(path: str) -> str:
        try:
            return repr(eval(path, outer, inner))[:1000]
        except Exception as error:
            return "<" + type(error).__name__ + ">"

    return json.dumps([cell(path) for path in paths])
