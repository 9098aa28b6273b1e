"""The numbers and sentences of the Clinic page, in words for people who are not statisticians."""
