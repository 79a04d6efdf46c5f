"""Scale vectors to unit length."""

from sre.cli import program
from sre.errors import InputError
from sre.io.fingerprints import fingerprint_of, table_fingerprint
from sre.io.tables import TableWriter, read_table
from sre.models.transforms.chain import unit_length


@program
def main(vectors_rspecifier: str, vectors_wspecifier: str) -> None:
    source = table_fingerprint(vectors_rspecifier)
    with TableWriter(vectors_wspecifier, source and fingerprint_of("unit length", source)) as writer:
        for key, vector in read_table(vectors_rspecifier):
            if vector.ndim != 1:
                raise InputError(f"{vectors_rspecifier}, key {key}: is a matrix; expected a vector")
            writer.write(key, unit_length(vector[None])[0])


if __name__ == "__main__":
    main()
