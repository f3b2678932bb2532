// Copies listed files with their permissions, their holes and the times that make depends on.
#pragma once

#include <string>

#include "store/workspace/file_listing.h"

namespace daisyflow {

// Makefiles, scripts and programs often hold the absolute path of the folder that they lie in.
// Where `original` is given, that path is replaced by the copy's: in text files, and in compiled
// programs if the two are equally long. A comment, and a path to something that the copy lacks,
// are left as they are.
class TreeCopy {
public:
    enum class Rewrite { all_files, build_files };

    // The tree must outlive this.
    TreeCopy(const FileTree& tree, Path destination, const Path& original = {},
             Rewrite rewrite = Rewrite::all_files);

    // Throws SystemError, also when a stop is requested.
    void copy_all() const;

    // Restores one entry and everything below it from the tree, or removes it if the tree lacks it.
    void restore(const std::string& name) const;

private:
    void copy_entry(const std::string& name, const TreeEntry& entry) const;
    void copy_file(const std::string& name, const TreeEntry& entry) const;
    [[nodiscard]] bool replace_paths(std::string& content, bool must_keep_length) const;
    [[nodiscard]] bool is_in_copy(const std::string& original, std::string_view rest) const;

    const FileTree* tree_;
    Path destination_;
    Rewrite rewrite_;
    Pairs replacements_;
};

// Copies a file with its holes and permissions, even after a stop request. Throws SystemError.
void copy_sparse_file(const Path& from, const Path& to);

}  // namespace daisyflow
