"""The Raman assets, their two jobs and their sensor."""
