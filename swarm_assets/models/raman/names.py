"""The recipes, by name. Nothing heavy is imported, since the command line lists them."""

DEFAULT_RECIPE = "blend"
USUAL_COMPARISONS = ("ramannet", "lda")
RECIPES = {
    "blend": "eleven quick classifiers, mixed as held-out groups of the library advise",
    "ramannet": "the paper's: pretrain, then five fine-tunes",
    "ramannet-augmented": "the paper's for raw spectra: augment, best of five",
    "resnet": "the 26-layer ResNet that the paper compares with",
    "lda": "shrinkage LDA",
}
UNKNOWN = "unknown"
