#pragma once

#define KYMO_VERSION "0.1.0"
