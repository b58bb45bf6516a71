"""`souls-workbench status`."""

from argparse import ArgumentParser, Namespace

from workbench.cli.options import add_job_options, chosen_jobs


def add_arguments(parser: ArgumentParser) -> None:
    add_job_options(parser)


def run(options: Namespace) -> int:
    from workbench.claims.plain import first_few
    from workbench.reports.terminal import columns
    from workbench.runner.store import Store

    jobs, dataset, faults = chosen_jobs(options)
    store = Store()
    reasons = {job.analysis.name: store.recall(job)[1] for job in jobs}
    rows = [(name, "stale" if why else "up to date", first_few(why, "; ")) for name, why in reasons.items()]
    print(*columns(rows), *faults, sep="\n")
    print(f"\n{sum(map(bool, reasons.values()))} of {len(jobs)} analyses would run on {dataset.name}.")
    if dataset.changed:
        print(f"Inputs that differ from the manifest's record ({len(dataset.changed)}): {first_few(dataset.changes)}")
    return 0
