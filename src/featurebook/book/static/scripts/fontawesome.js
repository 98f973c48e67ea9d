// Overrides the theme's 1.5 MB script of the same name. The theme's web font has the same icons.
