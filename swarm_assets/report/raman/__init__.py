"""What people look at after Raman training and identification."""
