"""The measuring job: scans → polar_images → predicted_masks → plate_features → feature_tables."""
