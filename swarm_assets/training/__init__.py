"""Training plate models on the plates and corrections of a data folder."""
