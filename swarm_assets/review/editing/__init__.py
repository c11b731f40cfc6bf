"""Correcting one plate: what each gesture does, and what is drawn."""
