"""The Clinic page: its numbers, sentences and figures, for people who are not statisticians."""
