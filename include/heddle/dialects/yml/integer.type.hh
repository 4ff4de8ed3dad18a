// Users' own types include this.
#include <heddle_component.h>
