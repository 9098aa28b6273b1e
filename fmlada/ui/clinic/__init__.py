"""The steps of the Clinic page."""
