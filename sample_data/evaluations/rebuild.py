"""Recompute what the Clinic page shows for the samples: python sample_data/evaluations/rebuild.py [sample ...]

Run it after a change to a sample, a solver, the tuning or the folds.
"""

import sys

from fmlada._utils.parallel import one_blas_thread
from fmlada.baselines import METHODS
from fmlada.data.samples import SAMPLES, load_sample
from fmlada.model_selection.grid import tune
from fmlada.model_selection.nested import nested
from fmlada.ui.clinic.evidence import APPROACHES, Evidence, refit_best, save

if __name__ == "__main__":
    for name in sys.argv[1:] or SAMPLES:
        study = load_sample(name)
        with one_blas_thread():
            save(
                name, Evidence({key: nested(study, METHODS[key]) for key in APPROACHES}, refit_best(study, tune(study)))
            )
        print(f"Wrote {name}.npz", flush=True)
