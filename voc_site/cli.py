"""The `voc` command, which is also `manage.py`."""

import sys
from typing import NoReturn

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError

from core.errors import Refusal

# These do not touch stored data, so they leave the data folder alone.
WITHOUT_DATA = {"help", "version", "check", "makemigrations", "spectacular"}

USAGE = """\
Usage: voc COMMAND [options]     (voc COMMAND --help lists the options)

  serve            start the web server, the workers and the scheduler
  demo             load the sample company, or --remove it
  token NAME       create a source, or replace its token, and print the token
  ingest FILE      store and process feedback
  labels SET FILE  define labels from a file
  train SET        train a label set's model and put it to use
  compare SET      measure several kinds of model on a set's labels
  cluster          find the sub-topics of every main topic
  crawl URL        fill the issue library from a help site
  articles FILE    fill the issue library from a file
  analyze          print results for a FILE or a --text, and store nothing
  export           print the stored results
  erase            erase messages or a customer for good
  backup FILE      save everything stored, while running
  restore FILE     fill a new install from a backup
  doctor           name what is wrong, and the fix
  prepare          download the encoder and train the shipped models
  changepassword   set a user's password

"voc help --commands" lists Django's own commands too."""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(USAGE)
        return
    try:
        django.setup()
        if _needs_data(arguments):
            from voc_site.installation import set_up

            set_up()
        execute_from_command_line()
    except (Refusal, ImproperlyConfigured) as error:
        _fail(str(error))
    except OperationalError as error:
        _fail(f"The database cannot be used: {str(error).splitlines()[0]}")
    except BrokenPipeError:
        sys.stdout = None  # The reader has seen enough, as `head` does; there is nothing left to flush.
    except OSError as error:
        _fail(f"{error.filename or 'The system'}: {error.strerror or error}.")
    except KeyboardInterrupt:
        sys.exit(130)


def _needs_data(arguments: list[str]) -> bool:
    from django.core.management import get_commands

    asks_for_help = "--help" in arguments or "-h" in arguments
    return arguments[0] in get_commands() and arguments[0] not in WITHOUT_DATA and not asks_for_help


def _fail(sentence: str) -> NoReturn:
    sys.exit(f"Error: {sentence}")
