"""For which values of an attribute do the coders part?"""

import pandas as pd
from scipy.special import ndtri

from codecurve.analyses.breakdowns import WORDS, View
from codecurve.analyses.groups import attribute_groups, group_column, with_group
from codecurve.analyses.reliability import agreement_table, margins, order_warning, verdict_rows
from codecurve.conventions.wording import figure
from codecurve.study.labels import HandLabels
from codecurve.study.readings import Readings
from codecurve.study.view import Study


def per_attribute(coded: HandLabels, rows: Readings, attribute: str, overall: pd.DataFrame) -> View:
    groups = attribute_groups(coded.study, attribute, coded.sentences[rows.sentence])
    tables = {value: agreement_table(coded, rows.take(own)) for value, own in groups.items()}
    table = with_group(tables, f"by {attribute}" if attribute in WORDS else attribute, 7)
    return View(table, headline=_parting(coded.study, table, attribute, overall) + order_warning(coded.study))


def _parting(study: Study, table: pd.DataFrame, attribute: str, overall: pd.DataFrame) -> str:
    """Name a group only where it lies under the whole by more than the lowest of so many would by chance."""
    value = table[group_column(table)]
    rows = verdict_rows(study, table.dropna(subset="low").drop(columns=value.name))
    if value[rows.index].nunique() < 2:
        return f"Cannot tell yet whether agreement varies with {attribute}: few of its values have several documents."
    whole = rows["code"].map(overall.drop_duplicates("code").set_index("code")["estimate"])
    gaps = (whole - rows["estimate"]) / margins(rows) * ndtri(0.975)
    if not gaps.max() > ndtri(1 - 0.05 / len(rows)):
        return f"No value of {attribute} stands out: none has clearly less agreement than the whole."
    place = gaps.idxmax()
    row = rows.loc[place]
    return (
        f"The coders part on {row['name']} where {attribute} is {value[place]}: {row['coefficient']} "
        f"{figure(row['estimate'])}, against {figure(whole[place])} overall."
    )
