"""What a report says of an experiment: its study's findings, and those of its readings."""

from dataclasses import replace

from animatry.experiment.store.results import Results
from animatry.report import readings
from animatry.report.findings import Findings
from animatry.studies import study_of


def findings_of(results: Results) -> Findings:
    study = study_of(results.manifest.study)
    findings = study.findings(results) if study else Findings()
    listed, finished = results.manifest.readings, results.readings
    if not (listed and len(results.champions)):
        return findings
    findings.unread = [name for name in listed if name not in finished]
    if not finished:
        return findings

    def judged(name: str, each: Results) -> readings.Judged:
        own = study_of(each.manifest.study)
        claims = own.claims(each) if own else readings.claims_of_differences(each, results)
        about, changes = (listed[name].about, listed[name].changes) if name in listed else ("", {})
        runs = min((each.champions["condition"] == c).sum() for c in each.conditions)
        return readings.Judged(name, about, changes, int(runs), {c.id: c for c in claims})

    every = {readings.DEFAULT: results} | finished
    exhibits = readings.exhibits([judged(name, each) for name, each in every.items()])
    return replace(findings, readings=exhibits + (study.across(every) if study else []))
