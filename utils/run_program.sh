#!/usr/bin/env bash
# Runs the program that it is called as. path.sh links here the programs that are newer than the installation.
name=${0##*/sre-}
exec "$SRE_PYTHON" -P -m "sre.bin.${name//-/_}" "$@"
