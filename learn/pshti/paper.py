"""The paper's first stage: LDA and sentence vectors side by side, a variational autoencoder, and k-means.

The paper leaves open all the settings here but k.
"""

from collections.abc import Sequence

import numpy as np
import torch
from gensim.corpora import Dictionary
from gensim.models import LdaModel
from sklearn.cluster import KMeans
from torch import nn

from learn.arrays import Indices, Matrix
from learn.pshti.words import content_words

GAMMA = 1.0  # The paper weights LDA up with it, but every value above one gave worse clusters.
LDA_DOCUMENTS_SEEN = 20_000  # Sets the number of passes, so that a small topic converges and a large one stays quick.
MAX_LDA_PASSES = 10
HIDDEN_UNITS = 128
LATENT_DIMENSIONS = 32
TRAINING_STEPS = 600
BATCH_SIZE = 128
LEARNING_RATE = 3e-3
# At full weight the prior outweighs the small differences between scaled vectors, and the latent space collapses.
KL_WEIGHT = 0.1


def paper_clusters(texts: Sequence[str], vectors: Matrix, *, messages: int, seed: int) -> Indices:
    """Cluster different texts, which are a sample of this many messages. Every one gets a cluster."""
    count = cluster_count(messages)
    if len(texts) <= count:
        return np.arange(len(texts))
    latent = latent_vectors(lda_vectors(texts, count, seed), min_max_scaled(vectors), seed)
    return k_means(latent, count, seed)


def cluster_count(messages: int) -> int:
    return 8 if messages > 500 else 2


def lda_vectors(texts: Sequence[str], count: int, seed: int) -> Matrix:
    """Each text's probability for each of `count` LDA topics."""
    documents = [content_words(text) for text in texts]
    dictionary = Dictionary(documents)
    if not dictionary:
        return np.full((len(texts), count), 1 / count, dtype=np.float32)
    corpus = [dictionary.doc2bow(document) for document in documents]
    passes = int(np.clip(LDA_DOCUMENTS_SEEN // len(texts), 1, MAX_LDA_PASSES))
    model = LdaModel(corpus, count, dictionary, passes=passes, eval_every=None, random_state=seed)
    weights, _ = model.inference(corpus)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), dtype=np.float32)


def min_max_scaled(vectors: Matrix) -> Matrix:
    """Scale into 0 to 1 by the topic's one smallest and one largest number."""
    return np.asarray((vectors - vectors.min()) / np.ptp(vectors), dtype=np.float32)


def latent_vectors(lda: Matrix, sentences: Matrix, seed: int) -> Matrix:
    """Train a variational autoencoder on the joined vectors, and return each one's latent mean."""
    joined = torch.from_numpy(np.hstack([GAMMA * lda, sentences]))
    # The decoder would otherwise spend its first steps on learning the mean.
    joined -= joined.mean(dim=0)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        encoder = _network(joined.shape[1], 2 * LATENT_DIMENSIONS)
        decoder = _network(LATENT_DIMENSIONS, joined.shape[1])
        optimiser = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], lr=LEARNING_RATE)
        for _ in range(TRAINING_STEPS):
            batch = joined[torch.randint(len(joined), (BATCH_SIZE,))]
            mean, log_variance = encoder(batch).chunk(2, dim=1)
            sample = mean + torch.randn_like(mean) * (log_variance / 2).exp()
            error = (decoder(sample) - batch).square().sum()
            divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum() / 2
            optimiser.zero_grad()
            ((error + KL_WEIGHT * divergence) / BATCH_SIZE).backward()
            optimiser.step()
    return np.asarray(encoder(joined).detach()[:, :LATENT_DIMENSIONS].numpy())


def k_means(vectors: Matrix, count: int, seed: int) -> Indices:
    return np.asarray(KMeans(count, n_init=5, random_state=seed).fit_predict(vectors), dtype=np.intp)


def _network(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, HIDDEN_UNITS), nn.ReLU(), nn.Linear(HIDDEN_UNITS, outputs))
