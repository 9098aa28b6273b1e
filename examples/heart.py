"""From a data frame to a saved model: who has heart disease, at four hospitals?"""

import pandas as pd
from sklearn.inspection import permutation_importance
from sklearn.model_selection import train_test_split

import fmlada
from fmlada.home import HOME

frame = pd.read_csv(HOME / "sample_data" / "heart.csv")
ill = frame.pop("Diagnosis") == "Heart disease"
frame["Sex"] = frame.pop("Male").map({1: "male", 0: "female"})  # Text and gaps need no preparing.
training, test, ill_training, ill_test = train_test_split(frame, ill, stratify=frame["Hospital"], random_state=0)

model = fmlada.FMLADACV(task_column="Hospital").fit(training, ill_training)
print(model.summary())
print(f"Held-out AUC within hospitals: {model.score(test, ill_test):.3f}")

importance = permutation_importance(model, test, ill_test, n_repeats=3, random_state=0).importances_mean
print(pd.Series(importance, test.columns).nlargest(3))

# In a notebook, a figure shows itself.
for name, figure in {"weights": model.plot_weights(), "path": model.plot_path(), "tuning": model.plot_tuning()}.items():
    figure.write_html(f"{name}.html")

# `fmlada predict model.json patients.csv --out scores.csv` reads this file too.
model.save("model.json")
print(fmlada.load_model("model.json").predict_proba(test.head(3)))
