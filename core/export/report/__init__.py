"""One offline HTML file for people who will not open the dashboard."""
