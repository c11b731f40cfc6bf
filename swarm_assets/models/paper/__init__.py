"""The two networks of Doshi et al. 2022: a patch classifier for the colony, a U-Net for rings."""
