// How a recorder and the stand-in CUDA library, in the program that it starts, talk to each other.
#pragma once

// To the program, in its environment.
#define ENV_FOLDER "GSIM_RECORD_FOLDER" // for the files below
#define ENV_CONFIG "GSIM_RECORD_CONFIG" // the text of a .cfg
#define ENV_KERNEL "GSIM_RECORD_KERNEL" // a regular expression, if launches are chosen by name
#define ENV_CHOICE "GSIM_RECORD_CHOICE" // a gsim_launch_choice's numbers, as below
#define CHOICE_FORMAT "%" PRIu64 " %" PRIu64 " %" PRIu64 " %d %d %d %d"

// Back to the recorder, as files.
#define CLAIM_FILE "claim"     // made by the first process to use CUDA
#define JOURNAL_FILE "journal" // the index so far; the recorder makes it
#define GROWING_FILE "growing" // the trace so far
#define TRACE_FILE "trace"     // there once it is whole
#define ERROR_FILE \
    "error" // the first reason that there can be no trace: a gsim_status, a space, a message
