"""Recompute what the pages show at once for the samples: python sample_data/evaluations/rebuild.py [sample ...]

Run it after a change to a sample, a solver, the tuning or the folds.
"""

import sys

from fmlada._utils.parallel import one_blas_thread
from fmlada.comparison.evaluate import evaluate
from fmlada.comparison.learning_curve import learning_curve, sites_with_curves
from fmlada.data.samples import SAMPLES, load_sample
from fmlada.model_selection.grid import RECOMMENDED
from fmlada.model_selection.nested import nested, site_folds
from fmlada.ui.clinic.words import words_for
from fmlada.ui.core.evidence import Evidence, save, weights_on_halves
from fmlada.ui.core.job_specs import JOINING

if __name__ == "__main__":
    for name in sys.argv[1:] or SAMPLES:
        study = load_sample(name)
        held_out, _ = evaluate(study, JOINING, "balanced")
        with one_blas_thread():
            as_new = (
                nested(study, RECOMMENDED, fold=site_folds(study), as_new_sites=True) if study.tasks_are_sites else None
            )
            # A curve takes some eighty fits, so it is stored only where the tasks are real hospitals.
            sites = sites_with_curves(study) if words_for(name, study).places else []
            curves = {site: learning_curve(study, site) for site in sites}
            save(name, Evidence(held_out, weights_on_halves(study), as_new, curves))
        print(f"Wrote {name}.npz", flush=True)
