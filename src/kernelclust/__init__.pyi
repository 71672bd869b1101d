from . import datasets as datasets
from . import metrics as metrics
from .core.warnings import CollapseWarning as CollapseWarning
from .estimators.cure import CURE as CURE
from .estimators.fuzzy import FuzzyCMeans as FuzzyCMeans
from .estimators.kernel_fuzzy import KernelFuzzyCMeans as KernelFuzzyCMeans
from .estimators.kernel_kmeans import KernelKMeans as KernelKMeans
from .estimators.kmedoids import KMedoids as KMedoids
from .estimators.svc import SupportVectorClustering as SupportVectorClustering
from .models.files import load as load
from .models.files import save as save
from .report import plots as plots
from .report.comparison import comparison_report as comparison_report
from .report.reproduction import reproduction_report as reproduction_report
from .report.segmentation import cluster as cluster
from .tables.preparation import TablePreparer as TablePreparer
from .tables.reading import read_table as read_table
from .workbench.auto import AutoCluster as AutoCluster
from .workbench.combination import consensus as consensus
from .workbench.comparison import compare as compare
from .workbench.consensus import ConsensusClustering as ConsensusClustering
from .workbench.fitting import fit_method as fit_method
from .workbench.method import Method as Method
from .workbench.reproduction import reproduce as reproduce
from .workbench.stability import stability as stability
from .workbench.structure import structure_test as structure_test

__version__: str
