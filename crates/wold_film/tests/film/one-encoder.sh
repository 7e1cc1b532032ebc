#!/bin/sh
# Linked to as ffmpeg-NAME or ffprobe-NAME, this is that program, but lists only the encoders in
# NAME, which has plus signs between them.
link=${0##*/}
case " $* " in
*" -encoders "*) echo "${link#*-}" | tr + '\n' | sed 's/^/ V..... /' ;;
*) exec "${link%%-*}" "$@" ;;
esac
