"""Print the lines of a list whose key is in the first column of <id-list>.

Also called as utils/filter_scp.pl, which takes -f for --field.
"""

from typing import Annotated

from sre.cli import program
from sre.errors import InputError
from sre.io.lists import read_lines
from sre.io.streams import open_output


@program
def main(
    id_list: str,
    scp: str = "-",
    *,
    exclude: Annotated[bool, "Print the other lines instead"] = False,
    field: Annotated[int, "The column that holds the key, counting from 1"] = 1,
) -> None:
    if field < 1:
        raise InputError(f"--field={field}: columns count from 1")
    ids = {line.split(None, 1)[0] for _, line in read_lines(id_list)}
    with open_output("-") as stream:
        for number, line in read_lines(scp):
            columns = line.split(None, field)
            if len(columns) < field:
                raise InputError(f"{scp}, line {number}: there is no column {field}; correct the line or --field")
            if (columns[field - 1] in ids) != exclude:
                stream.write(f"{line}\n".encode())


if __name__ == "__main__":
    main()
