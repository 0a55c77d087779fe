"""One phase's figures in; its findings, verdict, bottleneck and episodes out."""
