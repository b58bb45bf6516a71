"""Replay a RenderDoc capture and write a frame folder (docs/frame-folder.md).

This script and the folder renderdoc_exporter beside it run inside RenderDoc's own Python, without the workbench.
`souls-workbench export-frame` runs them for you. By hand, write a job file such as

    {"capture": "C:/captures/eldenring_frame1234.rdc", "out": "C:/frames/gate", "game": "elden-ring"}

put its path in the environment variable SOULS_WORKBENCH_EXPORT, and run `qrenderdoc --python renderdoc_export.py`,
or this file with a Python that can import `renderdoc`. Progress and the outcome are added to the job's path plus
".log", as qrenderdoc has neither a console nor an exit status. docs/captures.md lists the job's other keys.
"""

import json
import os
import sys
import traceback
from contextlib import ExitStack
from typing import Any

JOB_VARIABLE = "SOULS_WORKBENCH_EXPORT"


def run(path: str, report: Any) -> int:
    sys.dont_write_bytecode = True
    sys.path.append(os.path.dirname(os.path.abspath(run.__code__.co_filename)))  # qrenderdoc sets no file variable
    import renderdoc
    from renderdoc_exporter.export import export
    from renderdoc_exporter.job import Refused

    try:
        with open(path, encoding="utf-8-sig") as file:
            job = json.load(file)
        with ExitStack() as stack:
            if "pyrenderdoc" in globals():
                sys.settrace(None)  # qrenderdoc follows every line for its editor, which slows a script
            else:
                renderdoc.InitialiseReplay(renderdoc.GlobalEnvironment(), [])
                stack.callback(renderdoc.ShutdownReplay)
            export(renderdoc, job, report)
    except (Refused, OSError) as error:
        report({"error": str(error)})
        return 1
    return 0


def main() -> int:
    if JOB_VARIABLE not in os.environ:
        sys.exit(__doc__)
    with open(os.environ[JOB_VARIABLE] + ".log", "a", encoding="utf-8", buffering=1) as log:

        def report(news: Any) -> None:
            log.write(json.dumps(news) + "\n")

        try:
            return run(os.environ[JOB_VARIABLE], report)
        except Exception:
            report({"error": traceback.format_exc()})
            return 1


if __name__ == "__main__" or "pyrenderdoc" in globals():
    sys.exit(main())  # in qrenderdoc this also keeps the window from opening
