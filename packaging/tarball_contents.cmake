# Read by CPack before it packs. A tarball has no conffiles: unpacked over an earlier prefix, it
# would replace the site's partitions.yaml.
if(CPACK_GENERATOR STREQUAL "TGZ")
    file(REMOVE ${CPACK_TEMPORARY_DIRECTORY}/share/daisyflow/partitions.yaml)
endif()
