"""A suite as an outside package would write it: five functions, and only the stable names."""

from parsefleet.units import ParseUnit
from parsefleet_suites.suite import ArmScores, CaseScore, Column, LazyList, Listing, Scores, Suite, WantedFile

WORDS = ("agreement", "zeppelin")


def load(files, split, smoke):
    paths = [path for path in files.paths() if path.endswith(".pdf")]
    cases = [{"id": f"{word} in {path}", "word": word, "document": path} for path in paths for word in WORDS]
    return Listing(cases, [WantedFile(path, "source", path, "document", None) for path in paths])


def units(run):
    return [ParseUnit(arm, document, 1) for arm in run.manifest.arms for document in run.manifest.dataset.documents]


def score(run, records, mode):
    arms = []
    for arm in run.manifest.arms:
        parses = {unit.document.id: records.parses.get(unit.id) for unit in units(run) if unit.arm == arm}
        texts = {id_: records.text(one.text_sha256).lower() for id_, one in parses.items() if one and one.text_sha256}
        cases = [_case(case, texts.get(case["document"], "")) for case in run.cases]
        arms.append(ArmScores(arm.name, len(texts) / len(parses), {}, cases, [], []))
    return Scores(Column("score", "Found", "rate"), [], [], "word", "document", arms, [], {})


def _case(case, text):
    fields = {"sought": LazyList(str.upper, [case["word"]])}
    return CaseScore(case["id"], case["document"], float(case["word"] in text), fields=fields)


SUITE = Suite(
    "words",
    "Finds words.",
    ("all",),
    load,
    lambda run: [],
    units,
    score,
    lambda case: [case["document"]],
    asks_questions=False,
)
