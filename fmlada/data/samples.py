"""The real data sets in sample_data/. Their sizes, tasks and features are whatever the files say."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fmlada.data.stages import study_of_stages
from fmlada.data.study import About, Study
from fmlada.home import HOME


@dataclass(frozen=True)
class GroupSample:
    """A table in which each row belongs to one task and has one of two labels."""

    about: About
    task_column: str
    label_column: str
    positive: str
    has_repeats: bool = False  # Identical rows count as one subject, so that no fold tests on a copy.

    def to_study(self, table: pd.DataFrame) -> Study:
        features = table.drop(columns=[self.task_column, self.label_column])
        X = features.to_numpy(float)
        task, tasks = pd.factorize(table[self.task_column])
        labels = table[self.label_column]
        (negative,) = set(labels) - {self.positive}
        subject = np.arange(len(X))
        if self.has_repeats:
            subject = np.unique(X, axis=0, return_inverse=True)[1].ravel()
        return Study(
            X=X,
            y=np.where(labels == self.positive, 1.0, -1.0),
            task=task,
            subject=subject,
            features=tuple(features.columns),
            tasks=tuple(tasks),
            classes=(negative, self.positive),
            about=self.about,
        )


@dataclass(frozen=True)
class StageSample:
    """A table with a diagnosis per row. Each diagnosis is a task, against the controls or the rest."""

    about: About
    stage_column: str
    control: str | None = None

    def to_study(self, table: pd.DataFrame) -> Study:
        features = table.drop(columns=self.stage_column)
        study = study_of_stages(
            features.to_numpy(float),
            table[self.stage_column].tolist(),
            features=list(features.columns),
            control=self.control,
        )
        return replace(study, about=self.about)


SAMPLES: dict[str, GroupSample | StageSample] = {
    "heart": GroupSample(
        About(
            title="Heart disease, four hospitals",
            description="Patients sent for angiography. Each hospital is a task: who has a narrowed coronary "
            "artery? The hospitals ran different tests, so many values are missing, and nearly all Swiss "
            "patients are ill.",
            source="Janosi, Steinbrunn, Pfisterer and Detrano, UCI Heart Disease (CC BY 4.0)",
            simulated=False,
        ),
        task_column="Hospital",
        label_column="Diagnosis",
        positive="Heart disease",
    ),
    "alzheimer": GroupSample(
        About(
            title="Alzheimer's spinal fluid markers",
            description="Spinal fluid proteins of older adults at one centre: who has early cognitive "
            "impairment? The tasks, by APOE genotype, are our construction, and the values are a modified "
            "version of the published ones.",
            source="Craig-Schapiro et al. 2011, PLoS ONE 6(4): e18850, through the R package modeldata (MIT)",
            simulated=False,
        ),
        task_column="Genotype",
        label_column="Diagnosis",
        positive="Impaired",
    ),
    "depression": StageSample(
        About(
            title="Depression in a US survey",
            description="US adults in a national health survey. Each task tells one level of depressive "
            "symptoms from minimal ones, by health and living conditions. The levels are PHQ-9 "
            "questionnaire scores, not diagnoses.",
            source="NHANES 2017-18, National Center for Health Statistics (public domain; no endorsement implied)",
            simulated=False,
        ),
        stage_column="Depression",
        control="Minimal",
    ),
    "dermatology": StageSample(
        About(
            title="Six skin diseases",
            description="Patients with red, scaly skin, graded by examination and biopsy. Each task tells "
            "one diagnosis from all the others, so every task holds the same people. Most of the tasks are "
            "easy.",
            source="Ilter and Güvenir, UCI Dermatology (CC BY 4.0)",
            simulated=False,
        ),
        stage_column="Diagnosis",
    ),
    "wine": GroupSample(
        About(
            title="Wine quality, red and white",
            description="Not medical: laboratory tests of Portuguese wines. Each colour is a task: which "
            "wines did tasters rate 6 or more out of 10? Many rows repeat exactly, and the copies count as "
            "one wine.",
            source="Cortez, Cerdeira, Almeida, Matos and Reis, UCI Wine Quality (CC BY 4.0)",
            simulated=False,
        ),
        task_column="Colour",
        label_column="Quality",
        positive="Rated 6 or more",
        has_repeats=True,
    ),
}


def load_sample(name: str) -> Study:
    """Read the sample with this key in `SAMPLES`."""
    if name not in SAMPLES:
        raise ValueError(f"There is no sample named {name!r}. Choose from {', '.join(SAMPLES)}.")
    return SAMPLES[name].to_study(pd.read_csv(HOME / "sample_data" / f"{name}.csv"))
