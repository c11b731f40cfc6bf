"""Training plate models: polar_images → ground_truth_masks → the networks, to the registry."""
