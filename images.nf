#!/usr/bin/env nextflow
// Build every image, and push them when given a registry: nextflow run images.nf --registry REGISTRY

include { IMAGES ; imageNames } from './subworkflows/images'
include { readOptions } from './subworkflows/options'

workflow {
    def registry = readOptions(params).registry
    IMAGES(channel.fromList(imageNames()), registry, registry ? 'push' : 'build')
    IMAGES.out.view { images -> images.values().join('\n') }
}
