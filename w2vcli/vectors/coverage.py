# STUB
from w2vcli.vectors.evaluation import check_coverage as check_coverage
