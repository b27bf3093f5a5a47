"""Detection of hands and forearms in color images."""
