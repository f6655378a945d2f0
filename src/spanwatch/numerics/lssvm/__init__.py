"""The least-squares support vector machine (LS-SVM), and its tuning."""
