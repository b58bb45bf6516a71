"""One job, from opening the capture to the finished folder."""

# ruff: noqa: UP006, UP031, UP035

import json
import os
import sys
from contextlib import ExitStack
from typing import Any, List

from .calls import Step, steps_of
from .events import Exporter, bindings_of
from .forecast import Clock, unmatched
from .frame_files import Store, sha256
from .job import Record, Refused, Report, manifest_of
from .program_names import READ_AT_ENDS, matches

IDENTIFYING_BYTES = 1 << 24


def export(rd: Any, job: Record, report: Report) -> None:
    with open(job["capture"], "rb") as file:
        fingerprint = [os.path.getsize(job["capture"]), sha256(file.read(IDENTIFYING_BYTES)), rd.GetVersionString()]
    options = [job.get(key) for key in ("events", "programs", "readback", "no_default_readbacks", "names")]
    store = Store(job["out"], {"capture": fingerprint, "options": sha256(json.dumps(options, sort_keys=True).encode())})
    with ExitStack() as stack:
        stack.callback(store.close)
        capture = rd.OpenCaptureFile()
        stack.callback(capture.Shutdown)
        result = capture.OpenFile(job["capture"], "", None)
        if result.OK():
            result, controller = capture.OpenCapture(rd.ReplayOptions(), None)
        if not result.OK():
            advice = "Export on the machine that made the capture, with the RenderDoc that made it."
            raise Refused("RenderDoc %s cannot replay it: %s\n%s" % (rd.GetVersionString(), result.Message(), advice))
        stack.callback(controller.Shutdown)
        write_frame(rd, controller, job, store, report)


def write_frame(rd: Any, controller: Any, job: Record, store: Store, report: Report) -> None:
    manifest = manifest_of(job, controller.GetAPIProperties(), rd.GetVersionString())
    first, last = job.get("events") or (0, sys.maxsize)
    steps = [step for step in steps_of(rd, controller) if first <= step.action.eventId <= last]
    if not steps:
        raise Refused("the capture has no event to export" + " in that range" * bool(job.get("events")))
    exporter = Exporter(rd, controller, store, job)
    expected = [] if manifest["game"] == "other" else exporter.defaults
    for warning in unmatched(
        exporter.programs.in_capture(rd, controller), expected, exporter.chosen + exporter.readbacks
    ):
        report({"warning": warning})
    store.begin(manifest)
    replay(exporter, steps, report)
    for step in region_ends(exporter, steps) if exporter.defaults else []:
        store.add(exporter.export(step, True))
    store.finish(manifest)
    unreadable = {b["resource"] for event in store.events.values() for _, b in bindings_of(event) if "unreadable" in b}
    report({"finished": True, "unreadable": len(unreadable)})  # now, so that no failure in closing down can hide it


def replay(exporter: Exporter, steps: List[Step], report: Report) -> None:
    exported = exporter.store.events
    pending = [step for step in steps if step.action.eventId not in exported]
    for step in steps:
        if step.action.eventId in exported:
            exporter.learn(step, exported[step.action.eventId])
    if not pending:
        return
    clock = Clock(exporter.controller, pending, bool(exporter.chosen))
    for step in pending:
        report({"done": len(exported), "total": len(steps), "seconds_left": clock.seconds_left()})
        exporter.store.add(exporter.export(step))
        clock.advance()
    report({"done": len(steps), "total": len(steps), "seconds_left": 0})


def region_ends(exporter: Exporter, steps: List[Step]) -> List[Step]:
    """The first region draw, and the last of each region program."""
    names = [exporter.programs.names(exporter.store.events[step.action.eventId]) for step in steps]
    regions = [at for at, found in enumerate(names) if matches(found, [READ_AT_ENDS])]
    last_of_each = {names[at][0]: at for at in regions}
    return [steps[at] for at in sorted({*regions[:1], *last_of_each.values()})]
