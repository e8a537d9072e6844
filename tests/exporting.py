"""Write a row per respondent and a column per item as other tools would."""

import io
import json
import zipfile

import pandas as pd

from tests.support import file

RUN = "2026-01-21T03-44-18.458309"


def long(wide):
    return [(who, item, x) for who, row in wide.iterrows() for item, x in row.dropna().items()]


def table(rows, name="export.csv"):
    return file(pd.DataFrame(rows).to_csv(index=False), name)


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(files, name="logs.zip"):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return file(saved.getvalue(), name)


def mturk(wide, answer=lambda x: {"Answer.nli.label": x}):
    return table(
        {"HITId": f"H{item}", "WorkerId": who, "Input.pair_id": item} | answer(x)
        for who, item, x in long(wide)
    )


def mturk_ticks(wide):
    options = sorted(wide.stack().dropna().unique())
    return mturk(wide, lambda x: {f"Answer.nli.{o}": str(o == x).lower() for o in options})


def mturk_json(wide):
    return mturk(wide, lambda x: {"Answer.taskAnswers": json.dumps([{"nli": {x: True}}])})


def mturk_numbered(wide):
    numbered = sorted(enumerate(wide.columns, start=1), key=str)  # 1, 10, 2, as Amazon sorts them
    return table(
        {"HITId": "H", "WorkerId": who}
        | {f"Input.id_{n}": item for n, item in numbered}
        | {f"Answer.label_{n}": row[item] for n, item in numbered}
        for who, row in wide.iterrows()
    )


def annotation(who, label, question="nli", **more):
    result = {"from_name": question, "type": "choices", "value": {"choices": [label]}}
    return {"completed_by": who, "result": [result]} | more


def label_studio(wide):
    tasks = [
        {
            "id": 900 + n,
            "data": {"uid": item},
            "annotations": [
                annotation({"id": who, "email": f"{who}@example.org"}, label)
                for who, label in wide[item].dropna().items()
            ],
        }
        for n, item in enumerate(wide)
    ]
    return file(json.dumps(tasks, indent=1), "project.json")


def qualtrics(wide):
    about = {"IPAddress": "192.0.2.1", "Finished": "True", "RecipientEmail": "a@example.org"}
    rows = [
        about | {"ResponseId": f"R_{who}", "PROLIFIC_PID": who} | row.fillna("-99").to_dict()
        for who, row in wide.iterrows()
    ]
    ids = {name: f"QID{n}" if name in wide else name for n, name in enumerate(rows[0])}
    wording = dict.fromkeys(ids, "Is it so,\nor not?")
    return table([wording, {name: json.dumps({"ImportId": ids[name]}) for name in ids}, *rows])


def crowd_kit(wide):
    return table({"task": item, "performer": who, "label": x} for who, item, x in long(wide))


def warehouse(graded):
    return table({"id": who, "item": item, "resp": x, "rt": 3} for who, item, x in long(graded))


def py_irt(graded):
    rows = graded.iterrows()
    text = lines({"subject_id": who, "responses": row.dropna().to_dict()} for who, row in rows)
    return file(text, "responses.jsonlines")


def sample(number, score, filter="none", doc=None, **more):
    about = {"doc_id": number, "doc": doc or {}, "filtered_resps": ["?"], "filter": filter}
    return about | {"metrics": ["acc"], "acc": score} | more


def lm_eval(graded):
    return zipped(
        {
            f"logs/{who}/samples_nli_{RUN}.jsonl": lines(
                sample(n, x, doc={"id": item})
                for n, (item, x) in enumerate(row.items())
                if pd.notna(x)
            )
            for who, row in graded.iterrows()
        }
    )


OF_LABELS = [mturk, mturk_ticks, mturk_json, mturk_numbered, label_studio, qualtrics, crowd_kit]
OF_MARKS = [warehouse, py_irt, lm_eval]


def in_layout(write, labels, key):
    if write in OF_LABELS:
        return write(labels)
    return write(labels.eq(pd.Series(key)).astype(float).where(labels.notna()))
