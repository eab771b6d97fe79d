# Makes each page from page.html, page.css, NAME.html and the module NAME.js, and writes the pages as C++
# strings to OUTPUT.
cmake_minimum_required(VERSION 3.22)
set(web "${CMAKE_CURRENT_LIST_DIR}/web")

# Appends a module to `script` after the modules that it imports, unless it is in `bundled` already. They all
# end up in one scope, so their top-level names must differ.
function(bundle_module name)
  if(name IN_LIST bundled)
    return()
  endif()
  list(APPEND bundled "${name}")
  file(READ "${web}/${name}" source)
  string(REGEX MATCHALL "} from \"\\./[a-z_]+\\.js" imports "${source}")
  foreach(import IN LISTS imports)
    string(REGEX REPLACE ".*/" "" import "${import}")
    bundle_module("${import}")
  endforeach()
  string(REGEX REPLACE "\nimport {[^}]*} from [^;]*;" "" source "${source}")
  string(REPLACE "\nexport " "\n" source "${source}")
  set(script "${script}\n${source}" PARENT_SCOPE)
  set(bundled "${bundled}" PARENT_SCOPE)
endfunction()

file(READ "${web}/page.css" style)
file(READ "${web}/page.html" frame)
string(REPLACE "<link rel=\"stylesheet\" href=\"page.css\">" "<style>\n${style}</style>" frame "${frame}")
set(strings "")
foreach(name report comparison circuit pattern)
  set(script "")
  set(bundled "")
  bundle_module("${name}.js")
  file(READ "${web}/${name}.html" main)
  string(REPLACE "<main></main>\n" "${main}" page "${frame}")
  string(REPLACE "<script type=\"module\">" "<script type=\"module\">${script}" page "${page}")
  string(APPEND strings "const char* const ${name}_page = R\"headlight(${page})headlight\";\n")
endforeach()

file(WRITE "${OUTPUT}"
     "#include <headlight/report/detail/page.h>\n\nnamespace headlight::detail {\n${strings}}\n")
