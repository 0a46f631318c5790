find src -maxdepth "$(sed -n 's/^Depth: //p' | head -n 1)" -name '*.ts' | xargs awk '
  FNR == 1 { split(FILENAME, parts, "/"); folder = parts[2]; files[folder]++ }
  { lines[folder]++ }
  END {
    for (folder in files) printf "%-10s %4d files %6d lines\n", folder, files[folder], lines[folder] | "sort"
    close("sort")
    print "Total: " NR " lines"
  }'
