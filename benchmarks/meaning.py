"""How many of the closest messages the search by meaning keeps when it shortlists them by their signs."""

import numpy as np

from benchmarks.common import cleaned_texts, options, print_header, print_row, read_rows, vectors_of
from learn.arrays import largest_first
from learn.signs import agreement, signs_of

if __name__ == "__main__":
    data = options(__doc__).parse_args().data / "sumo_thunderbird"
    vectors = vectors_of(cleaned_texts(read_rows(data / "questions_en.csv.gz")))
    titles, bits = vectors_of([row["subject"] for row in read_rows(data / "articles.csv")]), signs_of(vectors)
    print_header("Closest", "Shortlist", "Kept")
    for closest, listed in ((200, 5000), (6, 150)):  # The second are the shares that the first are of 1.3 million.
        kept = [
            np.isin(largest_first(vectors @ title, closest), largest_first(agreement(title, bits), listed)).mean()
            for title in titles
        ]
        print_row(closest, listed, float(np.mean(kept)))
