from sklearn.ensemble import ExtraTreesClassifier

from raysel.selectors.method import Count, Method, Seed, Selection, parameters, ranked
from raysel.selectors.sample import Sample


@parameters
class ExtraTrees(Method):
    """Impurity importance in scikit-learn's extremely randomised trees."""

    n_estimators: Count = 200
    random_state: Seed = 0

    multiclass = True

    def select(self, sample: Sample) -> Selection:
        forest = ExtraTreesClassifier(
            self.n_estimators, class_weight="balanced", random_state=sample.seed
        )
        return ranked(forest.fit(sample.upright(), sample.y).feature_importances_)
