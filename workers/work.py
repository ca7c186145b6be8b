"""What each kind of job does."""

from core.jobs import Work
from topics.runs import cluster
from workers import connections, encoders, imports, labelling, library, sample

WORK: dict[str, Work] = {
    **imports.WORK,
    **labelling.WORK,
    **library.WORK,
    **connections.WORK,
    "cluster": cluster,
    "change_encoder": encoders.change_encoder,
    "load_sample": sample.load,
    "remove_sample": sample.remove,
}
