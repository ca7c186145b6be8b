"""What each kind of job does."""

from core.jobs import Work
from workers import encoders, forgetting, imports, labelling, library, sample, subtopics

WORK: dict[str, Work] = {
    **forgetting.WORK,
    **imports.WORK,
    **labelling.WORK,
    **library.WORK,
    **subtopics.WORK,
    "change_encoder": encoders.change_encoder,
    "load_sample": sample.load,
    "remove_sample": sample.remove,
}
