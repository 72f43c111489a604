/* One HTML file that needs no network: the stacks as data, and the script that explores them. */
#pragma once

#include "output/document.h"

MUST_USE document_writer page_write;
